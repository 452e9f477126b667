# A tag such as v0.1.0 makes a draft release, with an archive for each system and their checksums.
name: release
on:
  push: { tags: ["v[0-9]*"] }
permissions: { contents: write }
defaults:
  run: { shell: bash }
env:
  GH_REPO: ${{ github.repository }}
jobs:
  draft:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - name: Refuse a tag that is not the crate's version
        run: |
          crate=$(cargo pkgid)
          test "v${crate##*[#@]}" = "$GITHUB_REF_NAME"
      # Tools that go by a crate's declared licence miss those of the C in it, such as libgit2's.
      - name: Gather the licence files of the crates that are linked in
        run: |
          cargo vendor --locked --quiet --versioned-dirs crates
          cargo tree --locked --target all --edges normal,no-proc-macro --prefix none --no-dedupe --format '{p} {l}' |
            tail -n +2 | sort -u | while read -r name version licence; do
            printf '\n######## %s %s: %s\n\n' "$name" "$version" "$licence"
            find "crates/$name-${version#v}" -type f \
              \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec tail -v -n +1 {} +
          done > THIRD-PARTY-LICENSES
      - run: gh release create "$GITHUB_REF_NAME" THIRD-PARTY-LICENSES --draft --verify-tag --generate-notes
        env: { GH_TOKEN: "${{ github.token }}" }

  archive:
    needs: draft
    strategy:
      matrix:
        include:
          - { os: ubuntu-latest, target: x86_64-unknown-linux-musl, binary: zonegen }
          - { os: macos-latest, target: aarch64-apple-darwin, binary: zonegen }
          - { os: windows-latest, target: x86_64-pc-windows-msvc, binary: zonegen.exe }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
      BINARY: ${{ matrix.binary }}
      FOLDER: zonegen-${{ github.ref_name }}-${{ matrix.target }}
      # Otherwise the binary starts only where the Visual C++ runtime is installed.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y musl-tools
      - run: rustup target add "$TARGET"
      - run: cargo test --locked --release --target "$TARGET" --test portable
      # The tests' own dependencies may have turned on features.
      - run: cargo build --locked --release --target "$TARGET"
      # The archive holds a folder, so that unpacking it overwrites no one's README.md.
      - run: |
          mkdir "$FOLDER"
          cp LICENSE README.md "target/$TARGET/release/$BINARY" "$FOLDER"
          gh release download "$GITHUB_REF_NAME" --pattern THIRD-PARTY-LICENSES --dir "$FOLDER"
          tar -czf "$FOLDER.tar.gz" "$FOLDER"
          gh release upload "$GITHUB_REF_NAME" "$FOLDER.tar.gz" --clobber
        env: { GH_TOKEN: "${{ github.token }}" }

  checksums:
    needs: archive
    runs-on: ubuntu-latest
    steps:
      - run: |
          gh release download "$GITHUB_REF_NAME" --pattern '*.tar.gz'
          sha256sum -- *.tar.gz > SHA256SUMS
          gh release upload "$GITHUB_REF_NAME" SHA256SUMS --clobber
        env: { GH_TOKEN: "${{ github.token }}" }
