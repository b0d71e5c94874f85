ARG BASE=node:24-bookworm-slim

FROM $BASE AS package
WORKDIR /source
COPY . .
RUN npm run -s build && npm pack --loglevel warn --pack-destination /tmp

FROM $BASE
COPY --from=package /tmp/oarlock-*.tgz /tmp/
RUN npm install --global --no-audit --no-fund /tmp/oarlock-*.tgz \
  && npm cache clean --force \
  && install -d -o node -g node /data
USER node
WORKDIR /data
ENV HOST=0.0.0.0 PORT=3000 OARLOCK_DATA_DIR=/data
VOLUME /data
EXPOSE 3000
HEALTHCHECK --start-period=60s CMD ["node", "-e", "fetch('http://127.0.0.1:' + process.env.PORT + '/api/health').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["oarlock"]
CMD ["start"]
