name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  window:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-22.04, ubuntu-24.04]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - name: Allow sampling
        run: sudo sysctl kernel.perf_event_paranoid=1 kernel.kptr_restrict=0
      - name: Build, and download Electron
        run: |
          sudo apt-get update -qq && sudo apt-get install -y -qq xvfb
          npm run build
          node node_modules/electron/install.js
      - name: Follow doctor's fix for AppArmor
        if: matrix.system == 'ubuntu-24.04'
        run: .github/follow-window-fix.sh node dist/node/unspool.cjs
      - name: Test the real Electron window
        run: xvfb-run -s '-screen 0 1920x1080x24' npm run test:page -- electron

  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    container:
      image: node:20-bookworm
      # The tests load BPF programs and open perf events.
      options: --privileged
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run
      - run: git config --global --add safe.directory '*' && npm run test:install

  package:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    container: node:20-bookworm
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update -qq && apt-get install -y -qq clang libbpf-dev
      - name: Check the packed files' symbol versions and libraries
        run: npm run build && npm run test:one -- test/package -t 'symbol|depends'
      - name: Check that the Node to be shipped is that of nodejs.org
        run: |
          version=$(node_modules/node/bin/node --version)
          curl -fsS "https://nodejs.org/dist/$version/node-$version-linux-x64.tar.xz" |
            tar -xJO "node-$version-linux-x64/bin/node" | cmp - node_modules/node/bin/node
      # A deb must name its home page.
      - run: npm run package -- -c.extraMetadata.homepage="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: |
            dist/packages/*.deb
            dist/packages/*.AppImage
            dist/packages/*.tar.gz
          if-no-files-found: error

  installed:
    needs: package
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-22.04, ubuntu-24.04]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/download-artifact@v4
        with:
          name: packages
          path: packages
      - name: Install the deb, and run its commands
        run: |
          sudo sysctl kernel.perf_event_paranoid=1 kernel.kptr_restrict=0
          sudo apt-get update -qq
          sudo apt-get install -y -qq xvfb desktop-file-utils ./packages/*.deb
          desktop-file-validate /usr/share/applications/unspool.desktop
          unspool doctor
          unspool verify -- true
          sudo unspool record -o /tmp/root.unspool -d 1 --terminate -- sha256sum /dev/zero
          sudo unspool health /tmp/root.unspool
      - run: npm run build
      - name: Test the deb's window
        run: xvfb-run -s '-screen 0 1920x1080x24' npm run test:page -- electron
        env:
          UNSPOOL_TEST_PACKAGE: /usr/bin/unspool
      - run: install packages/*.AppImage /tmp/Unspool.AppImage
      - name: Follow doctor's fix for AppArmor
        if: matrix.system == 'ubuntu-24.04'
        run: .github/follow-window-fix.sh /tmp/Unspool.AppImage
      - name: Test the AppImage's window
        run: xvfb-run -s '-screen 0 1920x1080x24' npm run test:page -- electron
        env:
          UNSPOOL_TEST_PACKAGE: /tmp/Unspool.AppImage

  rhel:
    needs: package
    runs-on: ubuntu-latest
    timeout-minutes: 10
    container:
      image: almalinux:9
      options: --privileged
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: packages
      - name: Run the commands of the tar.gz
        run: |
          tar -xzf ./*.tar.gz --strip-components=1
          ./unspool doctor
          ./unspool verify -- true
          ./unspool record -o rhel.unspool -d 1 --terminate -- sha256sum /dev/zero
          ./unspool health rhel.unspool
