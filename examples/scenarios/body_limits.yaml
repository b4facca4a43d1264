# yaml-language-server: $schema=../../docs/scenario.schema.json
about: The model is told when a move is clamped, outranked or impossible.
steps:
  - mock: desk
  - say: Look down as far as you can.
  - reply: &look {call: {name: move, with: {part: neck, degrees: 90}}}
  - expect: 'tool:result text~"stops at 35 degrees"'
  - expect: {joints: {neck: 35}, within: 2s}

  - gesture: bow
  - reply: *look
  - expect: 'tool:result text~"the console is using the body"'

  - unplug
  - reply: *look
  - expect: tool:result text~offline
