package model

import (
	"patchbay/internal/sys/confine"
	"patchbay/internal/workspace"
	"patchbay/model/keys"
	"patchbay/model/review"
	"patchbay/model/widget/confinement"
	"patchbay/trust"
)

func (m *Model) confinementServices() confinement.Services {
	return confinement.Services{Consent: m.work.Consent, Hub: m.work.Hub, Check: confine.Check}
}

func (m *Model) newReview(reviews []trust.Review) review.Model {
	return review.New(m.work.Consent, m.confinementServices(), m.snapshot.Sources, reviews)
}

func confineKey(s *workspace.Server) keys.Shortcut {
	shortcut := keys.Confine.Hidden()
	if err := s.Entry.CheckConfinable(); err != nil {
		return shortcut.OnlyIf(false, "It cannot be confined: "+err.Error()+".")
	}
	if s.Review != nil && !s.Allowed {
		return shortcut.OnlyIf(false, "It is not allowed yet. Press v to review it, and then c to allow it confined.")
	}
	if s.Entry.Confinement.On {
		return keys.Confine.As("grants")
	}
	return shortcut
}
