about: a barge-in
model: station
steps:
  - speak: >-
      This is a long announcement, made only so that somebody can interrupt it. It goes on for
      quite a while, from one clause to the next, and it has nothing at all to tell. If you hear
      the end of it, then nobody managed to stop me, and that would be a pity.
  - expect: conv:speaking
  - wait: 1500ms
  - voice: Please stop talking.
  - expect: [barge:hold, {verdict: stop:dismiss}, turn:end:interrupted]
