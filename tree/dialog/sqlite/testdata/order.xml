<root BTCPP_format="4"><BehaviorTree ID="Order"><Conversation><Sequence>
<Tell text="Welcome."/>
<Question prompts="Where to?"><On one_of="city=Paris, Oslo"><AlwaysSuccess/></On></Question>
<Question prompts="How many seats?"><On number="seats"><Sequence>
  <Fallback><HTTPRequest url="{{ tree.api }}/order" body='{"seats": {{ context.seats }}}'/><Tell text="{{ context.error }}"/></Fallback>
  <Tell text="{{ context.seats }} to {{ context.city }}."/>
</Sequence></On></Question>
<Question prompts="Anything else?"><Otherwise><Tell text="Bye."/></Otherwise></Question>
</Sequence></Conversation></BehaviorTree></root>
