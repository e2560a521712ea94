# Each detector's factory, published scores and deviations from its paper. Defaults are in params.py.

llm:
  build: rumorbench_plugins.detectors.llm.llm:LlmDetector
  params_class: rumorbench_plugins.detectors.llm.params:LlmParams
  summary: A large language model that classifies the source post, zero-shot or few-shot.
  by_name_only: true
  caution: may have seen the test posts and their fact-checks during pretraining
  departures:
    - Not from a paper. [Language models](language-models.md) describes its parameters.
  bibtex: |
    @misc{rumorbench,
      key = {rumorbench},
      title = {{rumorbench}: A Fair Benchmark for Rumor Detectors},
      howpublished = {Software},
    }
