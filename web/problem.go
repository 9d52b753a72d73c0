package web

import (
	"net/http"

	"jobsd/internal/auth"
)

func (v *visit) problem(status int, title, detail string) page {
	return page{status: status, title: title, body: v.problemBody(status, title, detail)}
}

func noSuchPage(v *visit) page {
	return v.problem(http.StatusNotFound, "No such page", "There is nothing at this address.")
}

func forbidden(v *visit) page {
	needed := "The pages need read or admin."
	if v.who.May(auth.ToRead) {
		needed = "Only admin may change a job."
	}
	return v.problem(http.StatusForbidden, "Not allowed", "Your token has the role "+string(v.who.Role)+". "+needed)
}
