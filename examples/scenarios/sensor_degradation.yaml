# yaml-language-server: $schema=../../docs/scenario.schema.json
about: When a range sensor dies, that is reported, and the other one still stops the rover.
steps:
  - mock: {profile: rover, scenario: sensor_fail}
  - expect: body:sensor-fault failed=tof_cm using=ultrasonic_cm
  - expect: {telemetry: {speed: 40, tof_cm: null}}
  - expect: {event: body:blocked, after: 5s, within: 7s}
  - expect: {telemetry: {speed: 0}}
  - command: reverse
  - expect: {telemetry: {speed: -20}}
