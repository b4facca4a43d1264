# yaml-language-server: $schema=../../docs/scenario.schema.json
about: A rover that is told to stop while it waits for an obstacle does not set off again.
steps:
  - mock: {profile: rover, scenario: obstacle_50}
  - expect: body:blocked
  - hear: Stop!
  - expect: [stop:dismiss, body:clear]
  - wait: 2s
  - expect: {telemetry: {speed: 0}}
