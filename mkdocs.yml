site_name: tokkit
site_dir: build/docs
strict: true
use_directory_urls: false  # so that the site opens from disk

theme:
  name: readthedocs
  highlightjs: false  # it would come from another host

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Learn:
      - index.md
      - tutorial.md
      - course.md
  - Guides:
      - guides/train-a-tokenizer.md
      - guides/train-for-chat.md
      - guides/train-on-a-mix.md
      - guides/train-superbpe.md
      - guides/extend-and-prune.md
      - guides/load-a-tokenizer.md
      - guides/migrate.md
      - guides/use-with-transformers.md
      - guides/encode-fast.md
      - guides/prepare-model-inputs.md
      - guides/encode-chats.md
      - guides/sample-segmentations.md
      - guides/serve-a-model.md
      - guides/read-a-corpus.md
      - guides/pack-a-corpus.md
      - guides/feed-a-training-loop.md
      - guides/check-and-diff.md
      - guides/audit-a-model.md
      - guides/compare-tokenizers.md
      - guides/find-similar-texts.md
      - guides/build-a-language-model.md
      - guides/train-word-vectors.md
      - guides/write-a-plugin.md
      - guides/write-a-backend.md
      - guides/write-a-format.md
  - Reference:
      - reference/python.md
      - reference/command-line.md
      - reference/algorithms.md
      - reference/unigram.md
      - reference/formats.md
      - reference/tokenizer-json.md
      - reference/sentencepiece.md
      - reference/gguf.md
      - reference/model-folders.md
      - reference/tokkit-file.md
      - reference/unicode.md
      - reference/known-differences.md
      - reference/limits.md
      - reference/architecture.md
      - reference/glossary.md
      - API:
          - reference/api/tokkit.md
          - reference/api/tokkit.corpus.md
          - reference/api/tokkit.vocab.md
          - reference/api/tokkit.stats.md
          - reference/api/tokkit.conformance.md
          - reference/api/tokkit.convert.md
          - reference/api/tokkit.drop_in.md
          - reference/api/tokkit.plugin.md
  - Benchmarks:
      - benchmarks.md
