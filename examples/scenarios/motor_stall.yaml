# yaml-language-server: $schema=../../docs/scenario.schema.json
about: A stall stops the rover until it is told to recover, and that works only once the jam is gone.
steps:
  - mock: {profile: rover, scenario: stall}
  - expect: {event: body:fault, after: 2500ms, within: 3500ms}
  - expect: {fault: guard, telemetry: {speed: 0}}
  # The wheel is still jammed.
  - recover
  - expect: body:fault
  - wait: 4s
  - command: {name: drive, with: {speed: 30}}
  - refused: stall
  - recover
  - command: {name: drive, with: {speed: 30}}
  - expect: {fault: none, telemetry: {speed: 30}}
