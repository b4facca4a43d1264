# What `station generate` tries in every state. Each input is a scenario's step, and besides them
# it lets time pass. The times all differ, so that a rule which uses the wrong one is seen.
settings:
  CONV_LISTEN_MS: 9000
  CONV_FOLLOWUP_MS: 5000
  CONV_THINK_TIMEOUT_MS: 25000
  CONV_MAX_CHAIN: 1
  CONV_FACE_ARRIVAL: true

inputs:
  - [say, say: Tell me a story.]
  - [question, hear: What time is it?]
  - [named-question, hear: "Orbit, how are you?"]
  - [name, hear: Orbit.]
  - [wake-up, hear: "Orbit, wake up."]
  - [stop, hear: Stop.]
  - [hold-on, hear: Hold on.]
  - [yeah, hear: Yeah.]
  - [shaky, hear: {text: Is it raining outside?, confidence: 0.3}]
  - [garbage, hear: {text: Is it raining outside?, confidence: 0.1}]
  - [no-words, hear: "..."]
  - [late-transcript, hear: {text: Who is there?, ago: 1700ms, for: 500ms}]
  - [tap, tap]
  - [palm, palm]
  - [face-arrival, face-arrival]
  - [face-left, face-left]
  - [quiet, quiet: 14s]
  - [unquiet, quiet: false]
  - [hold, hold: true]
  - [release, hold: false]
  - [think, think: The kettle has boiled.]
  - - announce
    - speak: &long >-
        Once upon a time there was a lighthouse, and in it lived a robot. Every evening it lit the
        lamp, and every morning it polished the glass.
  - [end-session, end-session]

  - [long-reply, reply: *long]
  - [short-reply, reply: Fine.]
  - [silent-reply, reply: "[silent]"]
  - [model-stumbles, reply: {fail: temporary}]
  - [model-fails, reply: {fail: permanent}]
  - [calls-tool, reply: {call: list_timers}]
  - [calls-timer, reply: {call: {name: set_timer, with: {seconds: 17}}}]
  - [calls-quiet, reply: {call: {name: be_quiet, with: {minutes: 0.2}}}]

  - [spoken-question, voice: {text: What day is it today?, for: 1100ms}]
  - [spoken-stop, voice: {text: Stop., for: 300ms}]
  - [spoken-mm-hm, voice: {text: Mm-hm., for: 300ms}]
  - [spoken-echo, voice: {text: there was a lighthouse, for: 300ms}]
  - [noise, voice: {for: 1s}]
