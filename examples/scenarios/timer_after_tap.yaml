# yaml-language-server: $schema=../../docs/scenario.schema.json
about: A timer that is due waits for the person who has just tapped.
steps:
  - say: Set a timer for one second.
  - reply: {call: {name: set_timer, with: {seconds: 1}}}
  - reply: I have set it, and I will tell you as soon as that one second has gone by.
  - expect: tts:start
  - wait: 2s
  - tap
  - never: {event: tts:start, for: 3s}
  - expect: {says: timer, within: 20s}
