# The published boards: rumorbench run --config leaderboards/suite.yaml
# These are the cells of full-suite.yaml that have been run.
out: .
# Named, so that a machine with bfloat16 or a GPU finds these rows done, and adds rows like them.
device: cpu
precision: float32
runs:
  # 1. The baselines and fusion, under each corpus's paper and strict protocols.
  - datasets:
      [twitter15, twitter16, pheme, pheme9, pheme9-veracity, ced, weibo21, weibo-ma, weibo-multimodal, constraint, liar,
       politifact-restyled, politifact, buzzfeed, fakeddit, fakeddit-3, fakeddit-6, mediaeval, fakedes, fakebr]
    detectors: [majority, no-text, tfidf-svm]
  - datasets:
      [twitter15, twitter16, pheme, pheme9, pheme9-veracity, ced, weibo21, weibo-ma, weibo-multimodal, constraint, liar,
       politifact-restyled, politifact, buzzfeed, mediaeval, fakedes, fakebr]
    detectors: [source-probe, fusion]
  # 2. The other detectors.
  - datasets: [twitter15, twitter16]
    detectors:
      [linear-probe, cnn, svm-ts, gru-1, gru-2, cnn-gru, bert-cnn-attention, call-at-rumors, gcn, gat, graphsage, bigcn,
       rvnn, ebgcn, ragcl, cmtf-ann, mfcd-text]
  - {datasets: [pheme], detectors: [gru-1, bigcn]}
  - {datasets: [pheme], protocols: [event], detectors: [mfcd]}
  # 3. The papers' own tables.
  - datasets: [pheme]
    protocols: [paper]
    detectors: [mmen, call-at-rumors, gru-2]
  - datasets: [pheme, mediaeval]
    protocols: [paper]
    detectors: [att-rnn, mvae, mfcd, mfcd-text, mfcd-visual, mfcd-ffm, mfcd-dfm, mfcd-plain]
  - {datasets: [mediaeval], protocols: [paper], detectors: [msrd]}
  - {datasets: [weibo-multimodal], protocols: [paper], detectors: [mfcd-text]}
  - {datasets: [buzzfeed, politifact], detectors: [cmtf-ann]}
  - datasets: [buzzfeed]
    protocols: [paper]
    detectors: [cmtf-ann-content, cmtf-ann-context, deepnet, deepnet-content, deepnet-context]
  # 4. Perturbations, tuning, domains and early detection.
  - {datasets: [pheme], protocols: [event], perturb: [all], detectors: [tfidf-svm, gru-1, bigcn]}
  - datasets: [twitter16]
    protocols: [story]
    perturb: [all]
    detectors: [tfidf-svm, source-probe, fusion, cnn, bigcn, mfcd-text]
  - {datasets: [politifact-restyled], protocols: [paper], perturb: [all], detectors: [tfidf-svm, source-probe, fusion]}
  - {datasets: [ced], protocols: [story], perturb: [all], tune: 6, detectors: [tfidf-svm]}
  - {datasets: [weibo21], protocols: [domain], detectors: [majority, no-text, tfidf-svm]}
  - {datasets: [ced], protocols: [story], observe: [10m, 1h, 6h], detectors: [tfidf-svm]}
# The front page takes its recommendation from the first of these.
overall:
  # The corpora that have the baselines and fusion.
  general:
    [twitter15, twitter16, pheme, pheme9, pheme9-veracity, ced, weibo21, weibo-ma, weibo-multimodal, constraint, liar,
     politifact-restyled, politifact, buzzfeed, mediaeval, fakedes, fakebr]
  # The thread corpora that also have the sequence and graph detectors.
  threads: [twitter15, twitter16]
variants:
  # The probe on the vectors that fusion reads, so it needs no encoding of its own.
  source-probe: {detector: linear-probe, params: {input: depths, posts: 1}}
  cmtf-ann-content: {detector: cmtf-ann, params: {use: content}}
  cmtf-ann-context: {detector: cmtf-ann, params: {use: context}}
  deepnet-content: {detector: deepnet, params: {use: content}}
  deepnet-context: {detector: deepnet, params: {use: context}}
