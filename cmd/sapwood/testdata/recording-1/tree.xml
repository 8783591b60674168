<root BTCPP_format="4">
  <BehaviorTree ID="Main">
    <Sequence>
      <Generate input="Name a colour." max_tokens="6" output="{colour}"/>
      <LogLikelihood input="The capital of France is" chat="false" completions=" Paris; Rome" log_probs="{capitals}"/>
      <RollingLogLikelihood input="Un café, s'il vous plaît." log_prob="{order}"/>
      <CompletionCondition input="The sky is" chat="false" completions=" blue; angry" answer="{sky}"/>
    </Sequence>
  </BehaviorTree>
</root>
