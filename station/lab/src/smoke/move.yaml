about: a move
model: station
settings: {BODY_IDLE_MOTION: false, BODY_TRIM: ""}
steps:
  - mock: desk
  - wait: 500ms
  - move: {neck: -20, foot: 30}
  - expect: {joints: {neck: -20, foot: 30}, fault: none, within: 5s}
