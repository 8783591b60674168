package ros

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// conversions are what may follow "as". Each takes a value of JSON, with its numbers as [json.Number].
// They are needed because rosbridge converts nothing: it refuses 42 for a string, and 1.5 for a Duration.
var conversions = map[string]func(any) (any, error){
	"text":     toText,
	"number":   func(value any) (any, error) { return toNumber(value) },
	"duration": toDuration,
	"pose":     toPose,
}

type object = map[string]any

func toText(value any) (any, error) {
	if text, isText := value.(string); isText {
		return text, nil
	}
	encoded, err := json.Marshal(value)
	return string(encoded), err
}

func toNumber(value any) (float64, error) {
	number, err := strconv.ParseFloat(strings.TrimSpace(fmt.Sprint(value)), 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, errors.New("that is not a number")
	}
	return number, nil
}

// toDuration makes a builtin_interfaces/msg/Duration.
func toDuration(value any) (any, error) {
	if message, isObject := value.(object); isObject && message["sec"] != nil {
		return message, nil
	}
	seconds, err := toNumber(value)
	if span, unparsed := time.ParseDuration(fmt.Sprint(value)); unparsed == nil {
		seconds, err = span.Seconds(), nil
	}
	if err != nil || seconds < 0 || seconds > math.MaxInt32 {
		return nil, errors.New("a duration is seconds, or a time such as 500ms")
	}
	span := time.Duration(math.Round(seconds * 1e9))
	return object{"sec": int64(span / time.Second), "nanosec": int64(span % time.Second)}, nil
}

var errNoPose = errors.New("a pose is x;y;yaw, Nav2's stamp;frame;x;y;z;qx;qy;qz;qw, or a whole PoseStamped")

// toPose makes a geometry_msgs/msg/PoseStamped. Where it has no stamp, rosbridge gives it the present time.
func toPose(value any) (any, error) {
	var parts []any
	switch value := value.(type) {
	case object:
		if value["pose"] != nil {
			return value, nil
		}
		parts = []any{value["x"], value["y"], value["yaw"]}
	case []any:
		parts = value
	case string:
		for part := range strings.SplitSeq(value, ";") {
			parts = append(parts, part)
		}
	}
	header := object{"frame_id": "map"}
	if len(parts) == 9 {
		nanoseconds, err := strconv.ParseInt(strings.TrimSpace(fmt.Sprint(parts[0])), 10, 64)
		if err != nil {
			return nil, errNoPose
		}
		header["stamp"] = object{"sec": nanoseconds / 1e9, "nanosec": nanoseconds % 1e9}
		header["frame_id"] = parts[1]
		parts = parts[2:]
	} else if len(parts) != 3 {
		return nil, errNoPose
	}
	var numbers []float64
	for _, part := range parts {
		number, err := toNumber(part)
		if err != nil {
			return nil, errNoPose
		}
		numbers = append(numbers, number)
	}
	if len(numbers) == 3 {
		sin, cos := math.Sincos(numbers[2] / 2)
		numbers = []float64{numbers[0], numbers[1], 0, 0, 0, sin, cos}
	}
	position := object{"x": numbers[0], "y": numbers[1], "z": numbers[2]}
	orientation := object{"x": numbers[3], "y": numbers[4], "z": numbers[5], "w": numbers[6]}
	return object{"header": header, "pose": object{"position": position, "orientation": orientation}}, nil
}
