# The sections of params.yaml that `init --preset` fills in. Each preset takes one DBpedia release throughout,
# so that a resource has one name. These URLs are untried. ReDial's SHA-256 is the one that ParlAI pins.
published:
  import_dialogs: &redial
    urls:
      https://github.com/ReDialData/website/raw/data/redial_dataset.zip: b48756681ec6f84e0af36979c5e9baa21ea8d9e7036b8764ea9b787bb0baf69b
  import_graph:
    urls:
      https://downloads.dbpedia.org/2016-10/core-i18n/en/article_categories_en.ttl.bz2: null
      https://downloads.dbpedia.org/2016-10/core-i18n/en/instance_types_en.ttl.bz2: null
      https://downloads.dbpedia.org/2016-10/core-i18n/en/labels_en.ttl.bz2: null
      https://downloads.dbpedia.org/2016-10/core-i18n/en/mappingbased_literals_en.ttl.bz2: null
      https://downloads.dbpedia.org/2016-10/core-i18n/en/mappingbased_objects_en.ttl.bz2: null
      https://downloads.dbpedia.org/2016-10/core-i18n/en/redirects_en.ttl.bz2: null
  freeze_knowledge: &terms
    licences: {redial_dataset.zip: cc-by-4.0, "*.ttl.bz2": cc-by-sa-3.0}
    attribution: ["ReDial, by Li et al. (2018)."]

published-2022:
  import_dialogs: *redial
  import_graph:
    urls:
      https://downloads.dbpedia.org/repo/dbpedia/generic/categories/2022.12.01/categories_lang=en_articles.ttl.bz2: null
      https://downloads.dbpedia.org/repo/dbpedia/generic/labels/2022.12.01/labels_lang=en.ttl.bz2: null
      https://downloads.dbpedia.org/repo/dbpedia/generic/redirects/2022.12.01/redirects_lang=en.ttl.bz2: null
      https://downloads.dbpedia.org/repo/dbpedia/mappings/instance-types/2022.12.01/instance-types_lang=en_specific.ttl.bz2: null
      https://downloads.dbpedia.org/repo/dbpedia/mappings/mappingbased-literals/2022.12.01/mappingbased-literals_lang=en.ttl.bz2: null
      https://downloads.dbpedia.org/repo/dbpedia/mappings/mappingbased-objects/2022.12.01/mappingbased-objects_lang=en.ttl.bz2: null
  freeze_knowledge: *terms
