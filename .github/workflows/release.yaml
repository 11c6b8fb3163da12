name: Release

on:
  push:
    # Make expands what a variable holds, so no other text may become VERSION.
    tags: ["v[0-9]+.[0-9]+.[0-9]+", "v[0-9]+.[0-9]+.[0-9]+-rc.[0-9]+"]

permissions: {}

concurrency: release-${{ github.ref }}

defaults:
  run:
    shell: bash

env:
  VERSION: ${{ github.ref_name }}

jobs:
  archives:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x
          check-latest: true
          # Other runs can write to the cache.
          cache: false
      - run: make test
      - name: Build the archives, SBOMs, krew manifest and checksums
        run: make dist DOWNLOAD_URL="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$VERSION"
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist
          if-no-files-found: error

  image-and-chart:
    needs: archives
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x
          check-latest: true
          cache: false
      - name: Log in to the registry
        env:
          TOKEN: ${{ github.token }}
        run: docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
      # The runner has Helm. A registry takes names in lower case only.
      - name: Build and push the image and the chart
        run: make publish REGISTRY="ghcr.io/${GITHUB_REPOSITORY_OWNER,,}" | tee published.txt
      - uses: actions/upload-artifact@v4
        with:
          name: notes
          path: published.txt
          if-no-files-found: error

  # The one job that may write to the repository runs none of its code.
  release:
    needs: [archives, image-and-chart]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
      - name: Check the files
        working-directory: dist
        run: sha256sum --check --strict "portico_${VERSION}_checksums.txt"
      - name: Create the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: |
          sed -n '/^Pushed /,$ s/^/    /p' notes/published.txt >notes.md
          gh release create "$VERSION" dist/* --verify-tag --prerelease="$PRERELEASE" --title "$VERSION" --notes-file notes.md
