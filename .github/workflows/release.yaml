# Publishes both packages and the image. docs/developing.md lists what the repository must have set first.
name: Release

on:
  push:
    tags: ['v[0-9]+.[0-9]+.[0-9]+']

permissions:
  contents: read

jobs:
  versions:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that both packages have the tag's version
        run: |
          for manifest in package.json client/package.json; do
            version=$(jq -r .version "$manifest")
            [[ v$version == "$GITHUB_REF_NAME" ]] || { echo "$manifest is $version, not $GITHUB_REF_NAME."; exit 1; }
          done

  test:
    needs: versions
    uses: ./.github/workflows/ci.yaml

  # A job for each package, so that one that failed can be run again alone.
  package:
    needs: test
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        folder: ['.', client]
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      # npm refuses the provenance of a package that names another repository, or none.
      - run: npm pkg set repository.type=git "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
        working-directory: ${{ matrix.folder }}
      - run: npm run build
        if: matrix.folder == '.'
      - run: npm publish
        working-directory: ${{ matrix.folder }}

  image:
    needs: test
    runs-on: ubuntu-latest
    env:
      IMAGE: ${{ vars.IMAGE }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: docker build --tag "$IMAGE:${GITHUB_REF_NAME#v}" --tag "$IMAGE:latest" .
      - name: Check that the image starts and answers
        run: |
          docker run --detach --name oarlock --publish 127.0.0.1:3000:3000 "$IMAGE:latest"
          curl --fail --retry 30 --retry-delay 2 --retry-all-errors http://127.0.0.1:3000/api/health
      - name: Publish the image
        env:
          REGISTRY_USER: ${{ secrets.REGISTRY_USER }}
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: |
          docker login --username "$REGISTRY_USER" --password-stdin "${IMAGE%%/*}" <<<"$REGISTRY_PASSWORD"
          docker push --all-tags "$IMAGE"
