<root BTCPP_format="4"><BehaviorTree ID="Slow"><Conversation><Sequence>
<Tell text="Paying."/>
<Fallback><HTTPRequest method="POST" url="{{ tree.api }}/pay"/><Tell text="{{ context.error }}"/></Fallback>
</Sequence></Conversation></BehaviorTree></root>
