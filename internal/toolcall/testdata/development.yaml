# Model-written and model-labelled. Prompts and thresholds are tuned on these; reported.yaml has the format.
- tools:
    transfer: {does: Sends money to a person., takes: {amount: number, to: string}}
    balance: {does: Gives the balance of an account., takes: {account: [checking, savings]}}
    freeze_card: {does: Freezes the user's card.}
  messages:
    Send 20 dollars to Bo: transfer amount=20; to=Bo
    could you pay Marta fifty euros: transfer amount=50; to=Marta
    I'd like to wire 1,200 to Mr Okafor please: transfer amount=1200; to=Mr Okafor|Okafor
    Send some money to Bo: transfer amount=?
    Transfer 75: transfer to=?
    Send money to Ines // Please tell me the amount. // 35: transfer amount=35; to=Ines
    How much is in my savings?: balance account=savings
    what's my checking balance: balance account=checking
    I lost my card, freeze it: freeze_card
    Don't send anything, just tell me my savings balance: balance account=savings
    Send 20 to Bo // I sent 20 to Bo. // Now send some to Al too: transfer amount=?
    Send it to someone: transfer to=?
    Do not send any money: ""
    Please don't freeze my card: ""
    I sent 40 dollars to Bo yesterday: ""
    My brother told me to send him 100 dollars: ""
    How do transfers work?: ""
    Is there a fee for sending money?: ""
    What would happen if I froze my card?: ""
    Thanks, that's all: ""
    I might pay Marta 50 next month, not sure yet: ""
    Send money to Ines // Please tell me the amount. // never mind: ""
    Send 20 to Bo // I sent 20 to Bo. // great, thank you: ""
    What is the capital of Peru?: ""
- tools:
    get_weather: {does: Gives the forecast for a city., takes: {city: string}}
    set_timer: {does: Starts a countdown timer., takes: {minutes: integer}}
    play_music: {does: Plays music by an artist., takes: {artist: string}}
    send_text: {does: Sends a text message., takes: {recipient: string, message: string}}
  messages:
    Will it rain in Oslo?: get_weather city=Oslo
    how hot is it in Buenos Aires today: get_weather city=Buenos Aires
    What's the weather like?: get_weather city=?
    Timer for twelve minutes: set_timer minutes=12
    Can you start a 45 minute timer?: set_timer minutes=45
    Set a timer: set_timer minutes=?
    put on some Nina Simone: play_music artist=Nina Simone
    I want to hear Queen: play_music artist=Queen
    Text Dana that I am running late: send_text recipient=Dana; message=I am running late
    Send a text to Omar: send_text message=?
    Weather in Rome? // It is sunny in Rome. // And in Milan?: get_weather city=Milan
    Play some music: play_music artist=?
    Is it cold in that city?: get_weather city=?
    It was raining in Oslo all last week: ""
    No need for a timer: ""
    Never play Queen again: ""
    I already texted Dana that I am late: ""
    Which cities do you have forecasts for?: ""
    Are you able to set timers at all?: ""
    Nina Simone had such a beautiful voice: ""
    My daughter keeps saying "play Taylor Swift": ""
    Good morning!: ""
    Book me a taxi to the station: ""
    Why did you set that timer?: ""
- tools:
    move_arm: {does: Moves the robot's arm to a named pose., takes: {pose: [home, stow, reach]}}
    pick_item: {does: Picks up an item from a shelf., takes: {item: string, shelf: integer}}
    report_spill: {does: Reports a spill to the cleaners., takes: {aisle: integer}}
    shut_down: {does: Turns the robot off.}
  messages:
    Stow your arm: move_arm pose=stow
    arm to the home position please: move_arm pose=home
    Grab the blue box from shelf 4: pick_item item=blue box; shelf=4
    I need the tape off shelf nine: pick_item item=tape; shelf=9
    Pick up the hammer: pick_item shelf=?
    Let the cleaners know there's oil in aisle 7: report_spill aisle=7
    Report a spill: report_spill aisle=?
    Power yourself off now: shut_down
    Don't forget to report the spill in aisle 2: report_spill aisle=2
    Whatever you do, don't shut down: ""
    Leave the blue box on shelf 4 alone: ""
    Kim reported the spill in aisle 7 an hour ago: ""
    The manual says to stow the arm before driving: ""
    What does shutting down do to your map?: ""
    How heavy an item can you pick up?: ""
    You picked the wrong box this morning: ""
    Nice work today: ""
    I'll get the tape from shelf 9 myself: ""
