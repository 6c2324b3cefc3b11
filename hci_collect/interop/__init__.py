"""Other formats and tools: BIDS, XDF, MNE, plain files, and other face tools' exports."""
