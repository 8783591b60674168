<root BTCPP_format="4">
  <BehaviorTree ID="Main">
    <ForceSuccess>
      <KeepRunningUntilFailure>
        <Sequence>
          <ReadLine line="{order}"/>
          <Fallback>
            <Sequence><Ask input="{order}" question="Is it about the weather?"/><Say text="Weather."/></Sequence>
            <Sequence><Ask input="{order}" question="Is it about food?"/><Say text="Food."/></Sequence>
            <Say text="Neither."/>
          </Fallback>
          <Select input="{order}" descriptions="go to the kitchen; recharge" otherwise="not an order" threshold="0.6"
                  examples="come to the kitchen; your battery is low; what a lovely day">
            <Say text="Kitchen."/><Say text="Dock."/><Say text="No order."/>
          </Select>
          <Select input="{order}" descriptions="a question; a statement"><Say text="Asked."/><Say text="Stated."/></Select>
          <CompletionCondition input="{order}" system="Rate it from 1 to 10." completions="1;10;5" accept="1;10;5" answer="{rating}"/>
          <Say text="{rating}"/>
        </Sequence>
      </KeepRunningUntilFailure>
    </ForceSuccess>
  </BehaviorTree>
</root>
