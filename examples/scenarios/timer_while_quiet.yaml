# yaml-language-server: $schema=../../docs/scenario.schema.json
about: A timer that falls due in quiet mode is announced afterwards.
model: station
steps:
  - say: Set a timer for 5 seconds.
  - expect: [{tool: set_timer, with: {seconds: 5}}, turn:end:done]
  - quiet: true
  - hear: Orbit, what time is it?
  - expect: {verdict: skip:quiet}
  - never: {event: tts:start, for: 6s}
  - hear: Orbit, wake up.
  - expect: {verdict: wake, quiet: false}
  - expect: {says: timer, within: 20s}
