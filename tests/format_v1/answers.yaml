first: {valence: 8, arousal: 2}
