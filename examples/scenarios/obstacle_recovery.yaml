# yaml-language-server: $schema=../../docs/scenario.schema.json
about: The rover pauses for an obstacle, will not drive into it, and goes on when it is gone.
never: [body:fault, error:*]
steps:
  - mock: {profile: rover, scenario: obstacle_50}
  - expect: {telemetry: {speed: 40}}
  - expect: {event: body:blocked guard=obstacle, after: 8s, within: 9500ms}
  - expect: {telemetry: {speed: 0}}
  - command: {name: drive, with: {speed: 30}}
  - refused: obstacle guard
  - expect: {event: body:clear, within: 6s}
  - expect: {telemetry: {speed: 40}}
