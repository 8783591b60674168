<?xml version="1.0" encoding="UTF-8"?>
<!-- Servo's scenario: a question that routes by number and by intent. -->
<root BTCPP_format="4" main_tree_to_execute="Age">
  <BehaviorTree ID="Age">
    <Conversation properties="voting_age=18">
      <Fallback>
        <Question name="age" prompts="What's your age? | How old are you?" retries="2">
          <On number="age=0..120">
            <Sequence>
              <Fallback>
                <Sequence>
                  <Compare if="context.age >= tree.voting_age"/>
                  <Tell text="At {{ context.age }} you can vote.{% if context.age >= 100 %} Few voters are older.{% end %}"/>
                </Sequence>
                <Tell text="You are too young to vote. Come back in {{ tree.voting_age - context.age }} year{% if tree.voting_age - context.age != 1 %}s{% end %}."/>
              </Fallback>
              <SubTree ID="Leave"/>
            </Sequence>
          </On>
          <On intent="ask who the bot is" examples="who are you | what's your name | are you a robot" again="true">
            <Tell text="I tell people whether they can vote."/>
          </On>
          <OnChange>
            <Question name="confirm" prompts="So you are {{ context.age }}, and not {{ context.before.age }}?">
              <On intent="yes" examples="yes | that's right"><AlwaysSuccess/></On>
              <On intent="no" examples="no | that's wrong"><AlwaysFailure/></On>
            </Question>
          </OnChange>
          <OnSilence for="30s"><Tell text="Are you still there?"/></OnSilence>
          <Helper><Tell text="Sorry, I didn't understand that."/></Helper>
        </Question>
        <Tell text="Let's try another time."/>
      </Fallback>
    </Conversation>
  </BehaviorTree>

  <BehaviorTree ID="Leave">
    <Question name="leave" prompts="Is that all?">
      <On intent="yes" examples="yes | that's right | that's all"><Tell text="Goodbye!"/></On>
      <On intent="no" examples="no | not yet"><Tell text="That is all I know, though. Goodbye!"/></On>
    </Question>
  </BehaviorTree>
</root>
