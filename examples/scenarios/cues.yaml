# yaml-language-server: $schema=../../docs/scenario.schema.json
about: Cues in a reply move the face and the body as their words are played, and not after a cut.
steps:
  - mock: desk
  - say: Will you help?
  - reply: "[happy] Of course, I [nod] will."
  - expect: [{face: happy, within: 3s}, body:move text=nod, {says: "Of course, I will."}]
  - expect: {face: neutral, within: 12s}

  - say: Really?
  - reply: Really and truly, with all my heart, I [nod] will.
  - expect: conv:speaking
  - tap
  - expect: turn:end:interrupted
  - never: {event: body:move, for: 5s}
