FROM node:20-bookworm-slim AS package
WORKDIR /source
COPY . .
RUN npm run build && npm pack --pack-destination /tmp

FROM node:20-bookworm-slim
COPY --from=package /tmp/oarlock-*.tgz /tmp/
RUN npm install --global /tmp/oarlock-*.tgz && npm cache clean --force && install -d -o node -g node /data
USER node
WORKDIR /data
ENV HOST=0.0.0.0 OARLOCK_DATA_DIR=/data
VOLUME /data
EXPOSE 3000
HEALTHCHECK CMD ["node", "-e", "fetch('http://127.0.0.1:3000/api/health').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["oarlock"]
CMD ["start"]
