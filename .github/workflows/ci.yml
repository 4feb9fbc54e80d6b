name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  window:
    # Later releases forbid the user namespaces that Electron's sandbox needs.
    runs-on: ubuntu-22.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - name: Allow sampling
        run: sudo sysctl kernel.perf_event_paranoid=1 kernel.kptr_restrict=0
      - name: Test the real Electron window
        run: |
          sudo apt-get update -qq && sudo apt-get install -y -qq xvfb
          npm run build
          npx install-electron
          xvfb-run npx playwright test -c build/playwright.config.ts electron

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
