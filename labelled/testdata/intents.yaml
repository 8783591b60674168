weather: [how hot is it?, will it rain?]
play music:
  - put on some jazz
  - "play track #12"
