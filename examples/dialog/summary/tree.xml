<?xml version="1.0" encoding="UTF-8"?>
<!-- Haystack's scenario. With the memory of kind "summary", the chat is summarised every three turns. Type /memory to see it. -->
<root BTCPP_format="4">
  <BehaviorTree ID="Summary">
    <Conversation instructions="You are a knowledgeable guide. Answer briefly.">
      <Question loop="true">
        <Otherwise><Reply max_tokens="160"/></Otherwise>
      </Question>
    </Conversation>
  </BehaviorTree>
</root>
