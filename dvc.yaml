stages:
  fingerprint-code:
    cmd: dialoom fingerprint-code
    outs:
    - artifacts/code
    always_changed: true
  import-dialogs:
    cmd: dialoom import-dialogs
    deps:
    - ${inputs.dialogs}
    - artifacts/code/import-dialogs.txt
    params:
    - import_dialogs
    outs:
    - artifacts/dialogs:
        persist: true
  import-graph:
    cmd: dialoom import-graph
    deps:
    - ${inputs.graph}
    - ${inputs.facts}
    - artifacts/dialogs/catalogue.parquet
    - artifacts/code/import-graph.txt
    params:
    - import_graph
    outs:
    - artifacts/graph:
        persist: true
  link-entities:
    cmd: dialoom link-entities
    deps:
    - ${inputs.domain}
    - ${inputs.overrides}
    - ${inputs.corrections}
    - artifacts/dialogs
    - artifacts/graph
    - artifacts/code/link-entities.txt
    params:
    - link_entities
    outs:
    - artifacts/links
  build-adjacency:
    cmd: dialoom build-adjacency
    deps:
    - artifacts/dialogs
    - artifacts/graph
    - artifacts/links
    - artifacts/code/build-adjacency.txt
    params:
    - build_adjacency
    outs:
    - artifacts/adjacency
  freeze-knowledge:
    cmd: dialoom freeze knowledge
    deps:
    - ${inputs.judged_links}
    - artifacts/dialogs
    - artifacts/graph
    - artifacts/links
    - artifacts/adjacency
    - artifacts/code/freeze.txt
    params:
    - release
    - freeze_knowledge
    outs:
    - release/knowledge:
        persist: true
  import-pairs:
    cmd: dialoom import-pairs
    deps:
    - ${inputs.pairs}
    - artifacts/code/import-pairs.txt
    params:
    - import_pairs
    outs:
    - artifacts/pairs:
        persist: true
  embed-words:
    cmd: dialoom embed-words
    deps:
    - ${inputs.vectors}
    - artifacts/pairs
    - artifacts/code/embed-words.txt
    params:
    - embed_words
    outs:
    - artifacts/vectors:
        persist: true
  mine-profiles:
    cmd: dialoom mine-profiles
    deps:
    - ${inputs.profile_spec}
    - ${inputs.labels}
    - artifacts/pairs
    - artifacts/code/mine-profiles.txt
    params:
    - mine_profiles
    outs:
    - artifacts/mined:
        persist: true
  label-positions:
    cmd: dialoom label-positions
    deps:
    - artifacts/mined
    - artifacts/vectors
    - artifacts/code/label-positions.txt
    params:
    - label_positions
    outs:
    - artifacts/positions
  freeze-profiles:
    cmd: dialoom freeze profiles
    deps:
    - ${inputs.judged_triples}
    - artifacts/pairs
    - artifacts/vectors
    - artifacts/mined
    - artifacts/positions
    - artifacts/code/freeze.txt
    params:
    - release
    - freeze_profiles
    outs:
    - release/profiles:
        persist: true
  train-recommender:
    cmd: dialoom train-recommender
    deps:
    - release/knowledge/SHA256SUMS
    - artifacts/code/train-recommender.txt
    params:
    - train_recommender
    outs:
    - models/recommender:
        persist: true
  train-responder:
    cmd: dialoom train-responder
    deps:
    - release/knowledge/SHA256SUMS
    - models/recommender
    - artifacts/code/train-responder.txt
    params:
    - train_responder
    outs:
    - models/responder:
        persist: true
  evaluate-kbrd:
    cmd: dialoom evaluate kbrd
    deps:
    - release/knowledge/SHA256SUMS
    - models/recommender
    - models/responder
    - artifacts/code/evaluate-kbrd.txt
    params:
    - evaluate_kbrd
    outs:
    - reports/kbrd
  train-profile:
    cmd: dialoom train-profile
    deps:
    - release/profiles/SHA256SUMS
    - artifacts/code/train-profile.txt
    params:
    - train_profile
    outs:
    - models/profile:
        persist: true
  evaluate-profile:
    cmd: dialoom evaluate profile
    deps:
    - release/profiles/SHA256SUMS
    - models/profile
    - artifacts/code/evaluate-profile.txt
    params:
    - evaluate_profile
    outs:
    - reports/profile
  report:
    cmd: dialoom report
    deps:
    - artifacts/dialogs
    - artifacts/graph
    - artifacts/links
    - artifacts/adjacency
    - release/knowledge
    - artifacts/pairs
    - artifacts/vectors
    - artifacts/mined
    - artifacts/positions
    - release/profiles
    - models/recommender
    - models/responder
    - reports/kbrd
    - models/profile
    - reports/profile
    - artifacts/code/report.txt
    outs:
    - reports/report.html
metrics:
- artifacts/dialogs/metrics.json
- artifacts/graph/metrics.json
- artifacts/links/metrics.json
- artifacts/adjacency/metrics.json
- artifacts/pairs/metrics.json
- artifacts/vectors/metrics.json
- artifacts/mined/metrics.json
- artifacts/positions/metrics.json
- models/recommender/metrics.json
- models/responder/metrics.json
- reports/kbrd/metrics.json
- models/profile/metrics.json
- reports/profile/metrics.json
plots:
- train-recommender:
    x: step
    y:
      models/recommender/curves.csv: train_loss
    x_label: epoch
- train-responder:
    x: step
    y:
      models/responder/curves.csv: train_loss
    x_label: epoch
- train-profile:
    x: step
    y:
      models/profile/curves.csv: train_loss
    x_label: epoch
