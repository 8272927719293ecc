"""Language processing with no model, in English and Chinese: folding, stemming, similarity and dates."""
