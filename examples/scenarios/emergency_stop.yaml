# yaml-language-server: $schema=../../docs/scenario.schema.json
about: Reconnecting ends a lost link, but not an emergency stop.
steps:
  - mock: rover
  - unplug
  - expect: {fault: link}
  - estop: true
  - mock: {profile: rover, scenario: clear}
  - wait: 500ms
  - expect: {fault: none, telemetry: {speed: 0}}
  - command: {name: drive, with: {speed: 30}}
  - refused: emergency stop
  - estop: false
  - command: {name: drive, with: {speed: 30}}
  - expect: {telemetry: {speed: 30}}
