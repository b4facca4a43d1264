# yaml-language-server: $schema=../../docs/scenario.schema.json
about: Real speech through the real voice detector and recogniser, interrupting again and again.
speech: real
reply: >-
  That is a very good question, and it deserves a long answer. I shall begin at the beginning, go on
  until I come to the end, and leave out nothing at all along the way.
never: [error:*, turn:end:done]
steps:
  - repeat:
      times: 3
      steps:
        - palm
        - voice: What is the weather like today?
        - expect: [{verdict: turn:start text~weather}, {event: tts:start, within: 3s}]
        - wait: 2s
        - voice: Tell me about the moon instead.
        - expect: [barge:hold, {verdict: turn:start text~moon}, turn:end:interrupted, tts:start]
        - wait: 2s
        - voice: Please stop talking.
        - expect: [{verdict: stop:dismiss, within: 2s}, {mode: idle}]
