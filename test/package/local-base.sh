#!/bin/bash
# Makes a stand-in for the Dockerfile's base, for a machine that can reach no image registry: Debian 12, conda-forge's
# Node 24 in /usr/local, and the user `node`. Run it as root, with debootstrap, micromamba and buildah installed.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
debootstrap --variant=minbase bookworm "$work/root" >/dev/null
micromamba create --quiet --yes --prefix "$work/node" --channel conda-forge nodejs=24
cp -a --remove-destination "$work/node/"{bin,lib} "$work/root/usr/local"
chroot "$work/root" useradd --uid 1000 --create-home node

base=$(buildah from scratch)
buildah add --quiet "$base" "$work/root" /
buildah config --env PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$base"
# npm in the image must trust what npm on this machine does.
if [[ -n ${NODE_EXTRA_CA_CERTS:-} ]]; then
  buildah add --quiet "$base" "$NODE_EXTRA_CA_CERTS" /etc/extra-ca.pem
  buildah config --env NODE_EXTRA_CA_CERTS=/etc/extra-ca.pem "$base"
fi
buildah commit --quiet --rm "$base" oarlock-base
