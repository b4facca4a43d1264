# yaml-language-server: $schema=../../docs/scenario.schema.json
about: With a clear way the rover keeps driving, until anyone says "stop".
steps:
  - mock: {profile: rover, scenario: clear}
  - never: {event: body:*, for: 15s}
  - expect: {telemetry: {speed: 40}}
  - hear: Stop!
  - expect: {event: body:stop, telemetry: {speed: 0}, within: 300ms}
