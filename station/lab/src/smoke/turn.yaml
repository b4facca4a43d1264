about: a spoken turn
model: station
settings: {QUIET_HOURS: ""}
never: error:*
steps:
  - palm
  - voice: What time is it?
  - expect: {verdict: turn:start, event: 'turn:start text~"what time"'}
  - expect: {event: turn:end:done, within: 90s}
