# Model-written and model-labelled, with one tool in each set. reported.yaml has the format.
- tools:
    transfer: {does: Sends money to a person., takes: {amount: number, to: string}}
  messages:
    could you pay Marta fifty euros: transfer amount=50; to=Marta
    Send some money to Bo: transfer amount=?
    Do not send any money: ""
    I sent 40 dollars to Bo yesterday: ""
    Book me a taxi to the station: ""
    How much is in my savings?: ""
- tools:
    shut_down: {does: Turns the robot off.}
  messages:
    Power yourself off now: shut_down
    Whatever you do, don't shut down: ""
    Stow your arm: ""
    Pick up the hammer: ""
    Turn the lights off: ""
