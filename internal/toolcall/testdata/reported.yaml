# Model-written and model-labelled. Nothing is tuned on these.
#
# A message maps to "" for no call, or to a tool and its arguments. A bar parts values that are
# both right, and ? is an argument to ask for. Two slashes part the turns of a conversation.
- tools:
    set_light: {does: Switches the light in a room., takes: {room: string, state: ["on", "off"]}}
    set_thermostat: {does: Sets the target temperature., takes: {degrees: number}}
    unlock_door: {does: Unlocks the front door.}
    start_vacuum: {does: Has the vacuum cleaner clean a room., takes: {room: string}}
  messages:
    Turn on the kitchen light: set_light room=kitchen; state=on
    lights off in the bedroom: set_light room=bedroom; state=off
    Would you switch the garage light off?: set_light room=garage; state=off
    Turn the light on: set_light room=?
    Set the heating to 21 degrees: set_thermostat degrees=21
    make it nineteen degrees in here: set_thermostat degrees=19
    Change the thermostat: set_thermostat degrees=?
    Unlock the front door: unlock_door
    my hands are full, can you unlock the door: unlock_door
    Vacuum the hallway: start_vacuum room=hallway
    Start the vacuum // Please tell me the room. // the living room: start_vacuum room=living room
    Don't vacuum the study, do the attic: start_vacuum room=attic
    Do not unlock the door for anyone: ""
    don't turn off the kitchen light: ""
    There's no need to vacuum the hallway: ""
    I turned the bedroom light off before I left: ""
    We had the heating at 23 degrees last winter: ""
    Who is allowed to unlock the door?: ""
    How loud is the vacuum cleaner?: ""
    The courier said "unlock the door" but I ignored him: ""
    My mother always tells me to turn off the bathroom light: ""
    What a lovely evening: ""
    Order me a pizza: ""
    Start the vacuum // Please tell me the room. // actually, forget it: ""
- tools:
    deliver: {does: Carries an item to a place in the hospital., takes: {item: string, destination: string}}
    call_nurse: {does: Calls a nurse to a bed., takes: {bed: integer}}
    go_charge: {does: Sends the robot to its charger.}
    locate: {does: Says where a piece of equipment is., takes: {equipment: string}}
  messages:
    Take the blood samples to the lab: deliver item=blood samples; destination=lab
    these towels need to go to ward C: deliver item=towels; destination=ward C
    Could you bring the insulin to room 12?: deliver item=insulin; destination=room 12
    Deliver the charts: deliver destination=?
    Get a nurse to bed 6: call_nurse bed=6
    bed fourteen needs a nurse right now: call_nurse bed=14
    Call a nurse: call_nurse bed=?
    Go and charge yourself: go_charge
    back to your charger please: go_charge
    Where is the ultrasound machine?: locate equipment=ultrasound machine|ultrasound
    find me a wheelchair: locate equipment=wheelchair
    Deliver the linen // Please tell me the destination. // radiology: deliver item=linen; destination=radiology
    Don't take the samples to the lab: ""
    No nurse is needed at bed 6: ""
    You must not go to the charger yet: ""
    I took the insulin to room 12 this morning: ""
    A nurse came to bed 3 ten minutes ago: ""
    How long does it take you to charge?: ""
    What kinds of things can you deliver?: ""
    Yesterday Dr Lee asked me to bring the charts to surgery: ""
    The sign says to call a nurse if the alarm rings: ""
    Hello robot, how are you?: ""
    The new ultrasound machine is really good: ""
    Call a nurse to bed 2 // A nurse is on the way to bed 2. // ok thanks: ""
- tools:
    order_status: {does: Looks up where an order is., takes: {order_id: string}}
    cancel_order: {does: Cancels an order., takes: {order_id: string}}
    refund: {does: Refunds an amount to the customer., takes: {order_id: string, amount: number}}
    talk_to_agent: {does: Hands the chat to a human agent.}
  messages:
    Where is order A1234?: order_status order_id=A1234
    has my order 55821 shipped yet: order_status order_id=55821
    Track my order: order_status order_id=?
    Cancel order B77: cancel_order order_id=B77
    I no longer want order 90210, please cancel it: cancel_order order_id=90210
    I want to cancel my order: cancel_order order_id=?
    Refund 15.50 on order C300: refund order_id=C300; amount=15.5
    Give me a refund for order D41: refund amount=?
    Let me speak to a real person: talk_to_agent
    human agent please: talk_to_agent
    Cancel my order // Please tell me the order id. // It's K908: cancel_order order_id=K908
    Don't cancel order E5, just tell me where it is: order_status order_id=E5
    Please do not cancel order B77: ""
    I don't want a refund: ""
    No, I don't need a human: ""
    I cancelled order 4410 last week: ""
    You refunded 30 dollars on order C300, and it arrived: ""
    What is your refund policy?: ""
    Is it possible in general to cancel after shipping?: ""
    My wife said I should cancel order 812, but I like it: ""
    Your email said "refund 20 on order F6": ""
    Order A1234 came today and I love it: ""
    Have a nice weekend: ""
    If I cancelled order 77, would I lose my voucher?: ""
- tools:
    book_room: {does: Books a meeting room., takes: {room: string, day: string}}
    send_email: {does: Sends an email., takes: {to: string, subject: string}}
    delete_file: {does: Deletes a file., takes: {name: string}}
    search_web: {does: Searches the web., takes: {query: string}}
  messages:
    Book the Atlas room for Friday: book_room room=Atlas|Atlas room; day=Friday
    can I get the boardroom on Tuesday: book_room room=boardroom; day=Tuesday
    Reserve a room for Monday: book_room room=?
    Email priya@example.com with the subject Budget review: send_email to=priya@example.com; subject=Budget review
    Write an email to Tom: send_email subject=?
    Delete draft.txt: delete_file name=draft.txt
    get rid of the file old_notes.md: delete_file name=old_notes.md
    Remove that file: delete_file name=?
    Search the web for standing desks: search_web query=standing desks
    look up train times to Lyon: search_web query=train times to Lyon
    Never delete report.pdf: ""
    Hold off on emailing Tom: ""
    I booked the Atlas room for Friday already: ""
    Someone deleted draft.txt by mistake: ""
    Can deleted files be recovered?: ""
    Which search engine do you use?: ""
    Ana asked whether she should book the boardroom on Tuesday: ""
    The error message reads "delete cache.db and retry": ""
    I hate Monday meetings: ""
    lol: ""
- tools:
    water_bed: {does: Waters a garden bed., takes: {bed: integer, litres: number}}
    soil_moisture: {does: Reads the soil moisture of a bed., takes: {bed: integer}}
    mow: {does: Mows a lawn., takes: {lawn: [front, back]}}
    open_vents: {does: Opens the greenhouse vents.}
  messages:
    Give bed 3 ten litres of water: water_bed bed=3; litres=10
    water bed 5 with 2.5 litres: water_bed bed=5; litres=2.5
    Water bed 8: water_bed litres=?
    How dry is bed 2?: soil_moisture bed=2
    check the moisture in bed seven: soil_moisture bed=7
    Mow the back lawn: mow lawn=back
    the front lawn needs cutting, go ahead: mow lawn=front
    Mow the lawn: mow lawn=?
    Open the greenhouse vents: open_vents
    It's too hot in the greenhouse, open up the vents: open_vents
    Don't water bed 3 today: ""
    Keep the vents shut: ""
    I mowed the back lawn on Sunday: ""
    Bed 5 got 4 litres last night: ""
    How does the moisture sensor work?: ""
    Is mowing safe with the dog around?: ""
    The neighbour thinks we should mow the front lawn: ""
    Grandpa used to shout "open the vents" every morning: ""
    The tomatoes look wonderful this year: ""
    Tell me a joke: ""
