package wire

// Models answers /v1/models.
type Models struct {
	Object string  `json:"object"`
	Data   []Model `json:"data"`
}

type Model struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"`
	OwnedBy string `json:"owned_by"` // SapwoodOwner on a Sapwood server
}

// SapwoodOwner is how a client knows a Sapwood server.
const SapwoodOwner = "sapwood"
