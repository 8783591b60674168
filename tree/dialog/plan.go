package dialog

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/turn"
)

// plan returns nil if the model's context has no room for one.
func (m *improviser) plan(ctx context.Context, c *conversation, place *tree.Place, history []sapwood.Message, purpose string,
) (plan []step, _ error) {
	skills := m.skills
	heard := upToLastHeard(history)
	if m.picksOne() && c.decider != nil && len(heard) > 0 {
		index, err := c.pickOne(ctx, place, sapwood.Input{Text: heard[len(heard)-1].Content}, m.question(purpose))
		if turn.TooLong(err) {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		best := skills[index]
		skills = []Skill{best}
		if best.Argument == nil {
			return []step{{Action: best.Name}}, nil
		}
	}
	schema, err := planSchema(skills, m.maxSteps)
	if err != nil {
		return nil, err
	}
	data, err := c.structured(ctx, history, schema, func(transcript string) []sapwood.Message {
		return append(slices.Clip(workedPlans), planTask(skills, purpose, transcript))
	})
	if data == nil {
		return nil, err
	}
	if err := json.Unmarshal(data, &plan); err != nil {
		return nil, fmt.Errorf("the model's plan: %w", err)
	}
	return plan, m.validate(plan)
}

func planSchema(skills []Skill, maxSteps int) (json.RawMessage, error) {
	var options, arguments []json.RawMessage
	for _, skill := range skills {
		name, _ := json.Marshal(skill.Name)
		arguments = append(arguments, skill.Argument)
		members := fmt.Sprintf(`"action": {"const": %s}`, name)
		required := `"action"`
		if skill.Argument != nil {
			members = fmt.Sprintf(`%s, "argument": %s`, members, skill.Argument)
			required = required + `, "argument"`
		}
		options = append(options, fmt.Appendf(nil, `{"type": "object", "properties": {%s}, "required": [%s], "additionalProperties": false}`, members, required))
	}
	return around(map[string]any{"type": "array", "minItems": 1, "maxItems": maxSteps, "items": map[string]any{"anyOf": options}}, arguments...)
}

// validate is for a model that does not keep to its schema, as a remote one may not.
func (m *improviser) validate(plan []step) error {
	if len(plan) > m.maxSteps {
		return fmt.Errorf("the model planned %d steps, and the limit is %d", len(plan), m.maxSteps)
	}
	for _, s := range plan {
		i := m.index(s.Action)
		if i < 0 {
			return fmt.Errorf("the model planned %.40q, which is not allowed", s.Action)
		}
		if m.skills[i].Argument != nil && s.Argument == nil {
			return fmt.Errorf("the model planned %s without its argument", s.Action)
		}
	}
	return nil
}

// workedPlans come before each task. Without them, a small model plans every skill, in
// the order given.
var workedPlans = []sapwood.Message{
	planTask([]Skill{{Name: "oil", Description: "Oil the chain."}, {Name: "pump", Description: "Pump up the tyres."}, {Name: "wash", Description: "Wash the bike."}},
		"Look after the user's bike.", "User: \"Wash it, and then see to the squeaky chain.\"\n"),
	{Role: sapwood.Assistant, Content: `{"answer": [{"action": "wash"}, {"action": "oil"}]}`},
	planTask([]Skill{{Name: "ring", Description: "Ring the bell, for a warning."}, {Name: "hum", Description: "Hum, at any other time."}},
		"Make a sound that suits the moment.", "User: \"Look out, a dog!\"\nAssistant: \"I see it.\"\nUser: \"How far is the lake?\"\nAssistant: \"Two miles.\"\n"),
	{Role: sapwood.Assistant, Content: `{"answer": [{"action": "hum"}]}`},
}

func planTask(skills []Skill, purpose, transcript string) sapwood.Message {
	text := "Actions:\n"
	for _, skill := range skills {
		text += fmt.Sprintf("%s: %s\n", skill.Name, skill.Description)
	}
	return sapwood.Message{Role: sapwood.User, Content: fmt.Sprintf("%s\nPurpose: %s\n\n%s", text, purpose, transcript)}
}

// question asks which one skill suits a message.
func (m *improviser) question(purpose string) sapwood.Question {
	question := sapwood.Question{Kind: sapwood.OneOf, Text: strings.TrimSpace(purpose + " Which action suits the message?"), Keep: m.isLiteral}
	for _, skill := range m.skills {
		question.Options = append(question.Options, sapwood.Option{Name: skill.Name, Description: skill.Description})
	}
	return question
}

func (m *improviser) picksOne() bool { return m.maxSteps == 1 && len(m.skills) > 1 }

// upToLastHeard leaves out what the agent has said since the person last spoke.
func upToLastHeard(history []sapwood.Message) []sapwood.Message {
	for len(history) > 0 && history[len(history)-1].Role != sapwood.User {
		history = history[:len(history)-1]
	}
	return history
}
