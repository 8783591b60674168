package wire

// Models answers /v1/models.
type Models struct {
	Object string  `json:"object"`
	Data   []Model `json:"data"`
	// Cards is the same list, as System One's clients read it.
	Cards []ModelCard `json:"models"`
}

type ModelCard struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	ReleaseDate string `json:"release_date"`
}

type Model struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"`
	OwnedBy string `json:"owned_by"` // SapwoodOwner on a Sapwood server
}

// SapwoodOwner is how a client knows a Sapwood server.
const SapwoodOwner = "sapwood"
