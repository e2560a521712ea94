# Every cell that the boards should have, in order of need: rumorbench run --config leaderboards/full-suite.yaml
# The boards list those with no score as "not run". Once a cell has run, add it to suite.yaml, which CI keeps current.
out: .
device: cpu
precision: float32
runs:
  # 1. The baselines and fusion, under each corpus's paper and strict protocols.
  - datasets:
      [twitter15, twitter16, pheme, pheme9, pheme9-veracity, ced, weibo21, weibo-ma, weibo-multimodal, constraint, liar,
       politifact-restyled, politifact, buzzfeed, fakeddit, fakeddit-3, fakeddit-6, mediaeval, fakedes, fakebr]
    detectors: [majority, no-text, tfidf-svm, source-probe, fusion]
  # 2. Every other detector but llm.
  - datasets: [pheme, twitter15, twitter16, weibo21, ced]
    detectors:
      [linear-probe, cnn, svm-ts, gru-1, gru-2, cnn-gru, bert-cnn-attention, call-at-rumors, gcn, gat, graphsage, bigcn,
       rvnn, ebgcn, ragcl, cmtf-ann, deepnet, att-rnn, mvae, msrd, mfcd, mfcd-text, mfcd-visual, mfcd-ffm, mfcd-dfm,
       mfcd-plain, mkemn, mmen, mmen-no-image, mmen-no-global, mmen-no-temporal, mmen-no-local, eann, spotfake, mcan, cafe,
       endef, mdfend, m3fend, bert-finetune]
  # 3. The rest of the papers' own tables: Pan et al.'s, Wang and Sui's, and Zhang's.
  - datasets: [weibo-ma]
    protocols: [paper]
    detectors: [svm-ts, gru-1, gru-2, cnn-gru, bert-cnn-attention, widths-3-4, widths-3-5, widths-4-5]
  - {datasets: [ced], protocols: [paper], detectors: [cnn-gru-bert, gru-1-bert, gru-2-bert]}
  - datasets: [weibo-multimodal, mediaeval]
    protocols: [paper]
    detectors: [att-rnn, mvae, msrd, mfcd, mfcd-text, mfcd-visual, mfcd-ffm, mfcd-dfm, mfcd-plain]
  - datasets: [buzzfeed, politifact, fakeddit]
    protocols: [paper]
    detectors: [cmtf-ann, cmtf-ann-content, cmtf-ann-context, deepnet, deepnet-content, deepnet-context]
  # 4. Equal tuning and perturbations for one detector of each family; restylings, domains and early detection.
  - datasets: [pheme, ced]
    protocols: [strict]
    tune: 6
    perturb: [all]
    detectors: [tfidf-svm, fusion, cnn, gru-1, bigcn, mfcd, endef]
  - {datasets: [politifact-restyled], protocols: [paper], perturb: [all], detectors: [tfidf-svm, source-probe, fusion]}
  - {datasets: [weibo21], protocols: [domain], detectors: [majority, no-text, tfidf-svm, source-probe, fusion, mdfend]}
  - {datasets: [ced], protocols: [story], observe: [10m, 1h, 6h], detectors: [tfidf-svm, gru-1, fusion]}
variants:
  source-probe: {detector: linear-probe, params: {input: depths, posts: 1}}
  widths-3-4: {detector: bert-cnn-attention, params: {widths: [3, 4]}}
  widths-3-5: {detector: bert-cnn-attention, params: {widths: [3, 5]}}
  widths-4-5: {detector: bert-cnn-attention, params: {widths: [4, 5]}}
  cnn-gru-bert: {detector: cnn-gru, params: {input: bert}}
  gru-1-bert: {detector: gru-1, params: {input: bert}}
  gru-2-bert: {detector: gru-2, params: {input: bert}}
  cmtf-ann-content: {detector: cmtf-ann, params: {use: content}}
  cmtf-ann-context: {detector: cmtf-ann, params: {use: context}}
  deepnet-content: {detector: deepnet, params: {use: content}}
  deepnet-context: {detector: deepnet, params: {use: context}}
