package sound

import (
	"crypto/rand"
	"slices"
	"sync"
	"time"
)

// RoomRate is the rate of a [Room]'s air, in hertz.
const RoomRate = 16000

const (
	roomStep  = RoomRate / 100                        // samples that its devices move at a time
	roomHold  = int(Latency * RoomRate / time.Second) // samples that its speaker holds
	echoDelay = RoomRate * 150 / 1000
	echoGain  = 0.25 // -12 dB
)

// rooms holds the open rooms by name.
var rooms sync.Map

// A Room is a simulated speaker and microphone that run in real time, for tests
// and benchmarks. Its speaker holds as much as a real one, and its microphone hears
// that speaker 150 ms late at -12 dB. It keeps all of its sound, and a position
// counts samples from its opening.
type Room struct {
	// Name is that of both devices, for audio.Speaker and audio.Microphone.
	Name   string
	opened time.Time
	closed chan struct{}
	runs   sync.WaitGroup

	mutex        sync.Mutex
	fill, take   func([]float32) // nil while that device is stopped
	now          int
	played, said []float32 // by position; both run ahead of now
	starved      int
}

// OpenRoom returns a quiet room.
func OpenRoom() *Room {
	r := &Room{Name: "room " + rand.Text(), opened: time.Now(), closed: make(chan struct{}), played: make([]float32, roomHold)}
	rooms.Store(r.Name, r)
	r.runs.Go(r.run)
	return r
}

// RoomNamed returns the open room of a name, or nil.
func RoomNamed(name string) *Room {
	found, _ := rooms.Load(name)
	room, _ := found.(*Room)
	return room
}

// Close unplugs both devices, which say nothing of it.
func (r *Room) Close() {
	if _, open := rooms.LoadAndDelete(r.Name); open {
		close(r.closed)
	}
	r.runs.Wait()
}

// Say starts a person's sound now, in place of any other, and returns its position.
func (r *Room) Say(samples []float32) int {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.said = append(r.said[:r.now], samples...)
	return r.now
}

// Played returns what has come out of the speaker so far, and how many samples of
// it a real one would have been given too late.
func (r *Room) Played() (samples []float32, starved int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Clip(r.played[:r.now]), r.starved
}

// Time returns the moment of a position.
func (r *Room) Time(position int) time.Time {
	return r.opened.Add(time.Duration(position) * time.Second / RoomRate)
}

// Output is the room's speaker.
func (r *Room) Output(rate int, fill func([]int16)) (func(), error) {
	return r.plug(&r.fill, Filling(rate, fill))
}

// Microphone returns the room's microphone, which has one channel.
func (r *Room) Microphone(channel int) Input {
	return func(rate int, take func([]float32)) (func(), error) {
		return r.plug(&r.take, Taking(rate, channel, take))
	}
}

func (r *Room) plug(socket *func([]float32), handle Handler) (func(), error) {
	set := func(each func([]float32)) {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		*socket = each
	}
	each, err := handle(RoomRate, 1)
	if err == nil {
		set(each)
	}
	return func() { set(nil) }, err
}

func (r *Room) run() {
	for next := roomStep; ; next += roomStep {
		select {
		case <-r.closed:
			return
		case <-time.After(time.Until(r.Time(next))):
			r.step(time.Since(r.Time(next)) > Latency)
		}
	}
}

func (r *Room) step(late bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	var out, in [roomStep]float32
	if r.fill != nil {
		r.fill(out[:])
	}
	if r.played = append(r.played, out[:]...); late && out != in {
		r.starved += roomStep
	}
	r.said = append(r.said, make([]float32, max(0, r.now+roomStep-len(r.said)))...)
	for i := range in {
		if in[i] = r.said[r.now+i]; r.now+i >= echoDelay {
			in[i] += echoGain * r.played[r.now+i-echoDelay]
		}
	}
	if r.now += roomStep; r.take != nil {
		r.take(in[:])
	}
}
