# yaml-language-server: $schema=../../docs/scenario.schema.json
about: The model sees a device's telemetry, uses its tools, and is told what came of that.
steps:
  - mock: aircraft
  - expect: {telemetry: {gear: up}}
  - say: Prepare to land.
  - expect: {prompt: "gear: up"}
  - reply: {call: {name: set_gear, with: {gear: down}}}
  - expect:
      - {tool: set_gear, with: {gear: down}}
      - 'tool:result text~"gear: down"'
      - {telemetry: {gear: down}}
  - reply: {call: {name: set_flaps, with: {flaps_deg: 99}}}
  - expect: ['tool:result text~"bad arguments"', {telemetry: {flaps_deg: 0}}]
  - reply: The gear is down.
  - expect: {says: the gear is down}
