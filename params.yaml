# Change a value and run `dvc repro`: its stage, and those below it, run again.

scheduler: null  # Address of a Dask cluster, such as tcp://HOST:8786.
workers: null  # Local workers; by default, one a core.

inputs:
  dialogs: "pipeline/sample/dialogs"  # Recommendation dialogs and their catalogue.
  graph: "pipeline/sample/graph"  # A knowledge graph: RDF dumps, tables of triples or JSON.
  facts: "pipeline/sample/facts"  # Tables of facts about the items, by item id.
  domain: "kg/linking/films.yaml"  # Item types, predicates and aliases.
  overrides: "pipeline/sample/overrides.csv"  # Catalogue links that you decide.
  corrections: "pipeline/sample/corrections.csv"  # Mentions that you decide.
  judged_links: "pipeline/sample/judged_links.csv"  # Your verdicts on random links.
  pairs: "pipeline/sample/pairs"  # Chinese post and response pairs.
  labels: "pipeline/sample/labels"  # Tables of pairs that you labelled with a profile key and value.
  judged_triples: "pipeline/sample/judged_triples.csv"  # Your verdicts on random triples.
  vectors: "pipeline/sample/vectors"  # A word2vec file; if empty, vectors are trained.
  profile_spec: "corpus/profiles/profile_spec.yaml"  # The profile keys to mine.
  profile: "train/profile/profile.yaml"  # The profile that `chat profile` takes.
  guard: "train/guard/replies.yaml"  # Both bots' fixed replies, such as helplines.

import_dialogs:
  urls: {}  # Files to download, each with its SHA-256 or null.
  files: {}  # For a file's name or a pattern: its format, columns, encoding, separator or quotes.
  roles: {}  # What the files' own names for speakers mean. A tool's messages are left out.
  max_malformed_share: 0.05  # Refuse a file with a larger share of unreadable lines.
  valid_share: 0.1  # Share of the latest training dialogs to validate on, if none are given.
  test_share: 0.1  # Share of the latest training dialogs to test on, if none are given.

import_graph:
  urls: {}  # Dumps to download, as URL: SHA-256 or null.
  max_bad_share: 0.05  # Refuse a file with more bad lines than this.
  files: {}  # How to read tables that don't show it, by name or pattern.
  fact_columns: {}  # What columns of facts hold: list, name, value, text, description, year or skip.
  endpoint: null  # A SPARQL endpoint to read.
  endpoint_hops: 3  # Hops to fetch; one more than the adjacency's.
  endpoint_language: "en"  # Literals in other languages are not fetched.
  endpoint_skip:  # Predicates that are not fetched. A final * matches any ending.
    - "dbo:abstract"
    - "dbo:thumbnail"
    - "dbo:wikiPageExternalLink"
    - "dbo:wikiPageID"
    - "dbo:wikiPageLength"
    - "dbo:wikiPageRevisionID"
    - "dbo:wikiPageWikiLink"
    - "dbp:*"
    - "foaf:depiction"
    - "foaf:isPrimaryTopicOf"
    - "owl:sameAs"
    - "prov:*"
    - "rdfs:comment"
    - "http://www.wikidata.org/prop/P*"
    - "http://www.wikidata.org/prop/direct-normalized/*"
  endpoint_backward: []  # Predicates that are also followed from object to subject.
  endpoint_list_all: 200000  # With at most this many subjects, every name is matched with the titles.
  endpoint_batch: 200  # IRIs or labels in one query.
  endpoint_row_limit: 10000  # Rows to ask for in one query.
  endpoint_timeout: 130  # Seconds to wait for the server.
  endpoint_pause: 0.05  # Least seconds from one query to the next.
  endpoint_retries: 6  # Further tries after a query fails.

link_entities:
  min_score: 0.3  # An item with no candidate this good is absent.
  min_margin: 0.1  # An item is ambiguous if its best two are closer.
  min_linked: 0.2  # Stop if a smaller share of the items is in the graph or has facts.
  min_confidence: 0.5  # How likely typed words must be a name, not everyday words, to be linked.
  misspellings: true  # Also link misspelt names.

build_adjacency:
  hops: 2  # How far to go from the catalogue's items.
  inverse_edges: true  # Add each edge reversed, under a relation of its own.
  include: []  # If any are given, use only these predicates. A final * matches any ending.
  exclude:  # Predicates to leave out, when `include` is empty.
    - "dbo:thumbnail"
    - "dbo:wikiPage*"
    - "dbp:*"
    - "foaf:depiction"
    - "foaf:homepage"
    - "foaf:isPrimaryTopicOf"
    - "owl:*"
    - "prov:*"
    - "rdf:type"
    - "rdfs:*"
    - "schema:about"
    - "wdt:P18"
    - "wdt:P31"
    - "http://www.wikidata.org/prop/P*"
    - "http://www.wikidata.org/prop/direct-normalized/*"
  backward: []  # Predicates that are also followed from object to subject.
  min_relation_edges: 1  # Drop relations with fewer edges. KBRD keeps those with over 1,000.
  max_relations: 48  # Keep at most this many relations, the commonest.
  max_fan_out: 500  # Skip a relation of which one entity has more edges.
  max_hub_edges: 5000  # Drop an entity that more edges point at, unless the dialogs name it.
  label_predicates: ["rdfs:label"]  # Where labels come from.
  label_language: null  # The labels' language; by default, the linker's.

release:
  version: "1.0.0"  # `publish` files a release under it.
  creator: "dialoom"  # Who made the release.
  url: null  # The release's home page.
  date_published: "2027-01-02"  # YYYY-MM-DD. Never read from the clock by a stage.

freeze_knowledge:
  licences:  # File name or pattern to licence, such as {"redial*": cc-by-4.0}. The rest are "unknown".
    "*": "apache-2.0"
  attribution: ["The model-written sample of dialoom."]  # Credit lines for the data set card.

import_pairs:
  segmenter: "rjieba"  # Word segmenter: rjieba or jieba.
  simplify: true  # Fold traditional script to simplified.
  remove_personal_details: true  # Remove @handles, e-mail addresses, and phone, ID and account numbers.
  files: {}  # For a file's name or a pattern: its format, columns, encoding, separator or quotes.
  drop_obscene: true  # Drop pairs with obscene words.
  blocked_words: []  # Also drop pairs that hold any of these words.
  max_chars: 200  # Drop pairs with a longer post or response.
  max_response_repeats: 5  # How many pairs may share one response of 8 or more characters.
  max_malformed_share: 0.05  # Refuse a file with a larger share of unreadable rows.
  valid_share: 0.03  # Share of posts and dialogs for validation.
  test_share: 0.03  # Share of posts and dialogs for testing.
  seed: 0  # Seed of the split.

embed_words:
  dimensions: 100  # Width of the trained vectors.
  window: 5  # How many words on each side are a word's context.
  min_count: 2  # Rarer words get no trained vector.
  max_words: 100000  # Size of the vocabulary, most frequent words first.
  max_pairs: 2000000  # Use a sample of about this many pairs, at most.
  character_weight: 0.7  # How far a word moves towards the words that share its characters.
  seed: 0  # Seed of the randomised SVD.

mine_profiles:
  max_post_length: 60  # A post with more characters is no question about the listener.
  statements: true  # Also mine what speakers say of themselves unasked.
  min_confidence: 0.7  # A value that the miner is less sure of is no triple.
  classifier_threshold: 0.9  # Probability at which the classifier adds a question; 1 turns it off.

label_positions:
  method: "guided"  # guided: cosine, helped by the mined value; cosine: unaided; paper: the plain argmax.
  min_margin: 0.05  # A label that leads the next token by less is marked doubtful.

freeze_profiles:
  licences:  # File name or pattern to licence, such as {"redial*": cc-by-4.0}. The rest are "unknown".
    "*": "apache-2.0"
  attribution: ["The model-written sample of dialoom."]  # Credit lines for the data set card.

train_recommender:
  seed: 0  # Seed of the weights, batches and dropout.
  epochs: 3  # Most passes over the training data.
  patience: 3  # Stop after this many epochs without a better validation score.
  learning_rate: 0.008  # Adam's peak learning rate.
  schedule: "linear"  # constant, or linear: a short warm-up, then decay to zero.
  weight_decay: 0.0  # Decoupled weight decay.
  clip: 0.0  # Largest gradient norm; 0 leaves gradients as they are.
  device: "auto"  # auto (a CUDA card that works, else the CPU), cpu, cuda:N or mps.
  precision: "auto"  # auto uses mixed precision where the hardware gains from it; or float32.
  variant: "default"  # paper is KBRD as published; default adds order, speaker, words and dislikes.
  batch_size: 512  # Most cases in a step; a small corpus gets smaller batches.
  sampled_items: 1000  # Default variant: about how many items a step compares its targets with.
  width: null  # Size of the entity and user vectors; null is 128 for paper and 64 for default.
  layers: 1  # R-GCN layers.
  bases: null  # R-GCN bases; null is 8 for paper and 1 for default.
  graph: true  # false drops every edge: the paper's ablation without the graph.
  other_entities: true  # false ignores mentions of people, genres and other non-items.
  refit: true  # Once validation has chosen the epochs, train again on train and valid.
  members: 5  # Default variant: networks to train and average.
  vocabulary: 20000  # Default variant: most words and word pairs to learn.
  dropout: 0.3  # Default variant: share of the user vector dropped in training.
  text_encoder: null  # Default variant: hub name or folder of a sentence encoder; needs transformers.

train_responder:
  seed: 0  # Seed of the weights, batches and dropout.
  epochs: null  # Most passes over the data; null is 1, or 2 under 40,000 replies.
  patience: 3  # Stop after this many epochs without a better validation score.
  learning_rate: 0.012  # Peak learning rate, of Muon and Adam.
  schedule: "linear"  # constant, or linear: a short warm-up, then decay to zero.
  weight_decay: 0.0  # Decoupled weight decay.
  clip: 1.0  # Largest gradient norm; 0 leaves gradients as they are.
  device: "auto"  # auto (a CUDA card that works, else the CPU), cpu, cuda:N or mps.
  precision: "auto"  # auto uses mixed precision where the hardware gains from it; or float32.
  batch_size: 96  # Replies in a batch; a small corpus gets smaller batches.
  width: 128  # Size of the token vectors. The paper has 300.
  layers: 2  # Layers of the decoder.
  encoder_layers: 1  # Layers of the encoder. The paper has 2.
  heads: 2  # Attention heads; must divide width.
  feed_forward: 256  # Hidden size of each layer. The paper has 300.
  dropout: 0.0  # Dropout on each sub-layer's output; try 0.1 with many epochs.
  cut_rate: 0.25  # Share of the seeker's turns at which training hides all earlier ones.
  vocabulary_bias: true  # Bias the words by the recommender's user vector.
  bias_hidden: 32  # Hidden size of that bias. The paper has 512.
  bias_dropout: 0.5  # Dropout on that bias's input and hidden layer.
  min_count: 2  # A word must occur this often to be in the vocabulary.
  max_words: 8000  # Largest vocabulary.
  frequent_words: 512  # Words in the softmax's first level; max_words makes it a plain softmax.
  turn_tokens: 64  # Tokens kept of one turn.
  context_tokens: 384  # Most tokens of a dialog read at once.

evaluate_kbrd:
  seed: 0  # Seed of the bootstrap and of the choice of replies.
  resamples: 1000  # Bootstrap samples of dialogs behind each 95% interval.
  generated: 2000  # Most test replies to decode, for BLEU and distinct-n.
  samples: 20  # Decoded replies to keep as examples.

train_profile:
  seed: 0  # Seed of the weights, batches and dropout.
  epochs: 10  # Most passes over all pairs, in the first phase.
  patience: 3  # Stop after this many epochs without a better validation score.
  learning_rate: 0.006  # The peak learning rate.
  schedule: "linear"  # constant, or linear: a short warm-up, then decay to zero.
  weight_decay: 0.02  # Decoupled weight decay.
  clip: 1.0  # Largest gradient norm; 0 leaves gradients as they are.
  device: "auto"  # auto (a CUDA card that works, else the CPU), cpu, cuda:N or mps.
  precision: "auto"  # auto uses mixed precision where the hardware gains from it; or float32.
  variant: "full"  # full, or a comparison: random_positions, forward_from_value, value_only, seq2seq.
  vocabulary: 8000  # Most tokens; rarer words are spelt in characters.
  embedding: 128  # Width of the token embeddings.
  hidden: 128  # Width of the encoder and of each decoder.
  layers: 1  # GRU layers of the encoder and of each decoder.
  dropout: 0.1  # Dropout on embeddings and decoder states, unless the pairs are read once.
  post_tokens: 24  # Only this many tokens at a post's end are read.
  reply_tokens: 16  # Longest reply; pairs with a longer one are left out.
  known_ngrams: 4  # Each run of this many tokens in an ordinary reply occurs in the corpus.
  retrieval: true  # Small talk may be a reply from the corpus, so the model folder holds many of its pairs.
  batch_size: 128  # Pairs in a step.
  max_steps: 1400  # Most steps of the first phase, whatever the corpus size.
  bidirectional_every: 24  # In the first phase, one batch in this many also trains the bidirectional decoder.
  profile_steps: 700  # Most steps of the second phase, on triples and labelled posts.
  alpha: 1.0  # Weight of the detector's loss beside the generation loss.

evaluate_profile:
  seed: 0  # Seed of the profiles and posts drawn, and of the replies.
  split: "test"  # The split to measure on.
  pairs: 5000  # Most pairs for perplexity, and most posts for the detector.
  replies: 200  # Most replies to decode, for each kind of post.
  samples: 40  # Replies to keep in samples.json.
