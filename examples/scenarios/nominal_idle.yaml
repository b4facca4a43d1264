# yaml-language-server: $schema=../../docs/scenario.schema.json
about: Left alone, a robot stays still and silent, whatever is said near it.
never: [turn:start, tts:start, body:*, error:*, peer:lost]
steps:
  - mock: desk
  - wait: 5s
  - hear: Did you remember to buy milk?
  - expect: {verdict: skip:not-addressed}
  - hear: The moon's orbit is long.
  - expect: {verdict: skip:not-addressed}
  - wait: 10s
  - expect:
      mode: idle
      face: neutral
      fault: none
      joints: {neck: 0, foot: 0}
      telemetry: {battery_v: [7.3, 7.5]}
