// Package registry shares a report and a recording through an OCI registry, as an artifact with a gzipped layer for each.
// No archive is unpacked, so what is pulled can name no path and no link.
package registry

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/errcode"
	"oras.land/oras-go/v2/registry/remote/retry"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/store"
)

// The types of the layers alone mark an artifact as ours. GitLab refuses a manifest whose artifact type or config type it does not know.
const (
	layerType     = "application/vnd.mutcone.report.protobuf+gzip"
	recordingType = "application/vnd.mutcone.recording.protobuf+gzip"
)

// Baseline is what an artifact holds. One of the two may be nil.
type Baseline struct {
	Report    *pb.Report
	Recording []byte // as it is stored
}

type layer struct {
	mediaType string
	data      []byte
}

// ErrReference means that a reference is malformed.
var ErrReference = errdef.ErrInvalidReference

// Remote is a place for a report in a registry.
type Remote struct{ repo *remote.Repository }

// Open reads HOST/NAME[:TAG|@DIGEST]. It speaks HTTPS, unless told otherwise or the host is this machine.
func Open(reference string, plainHTTP bool) (*Remote, error) {
	repo, err := remote.NewRepository(strings.TrimPrefix(reference, "oci://"))
	if err != nil {
		return nil, fmt.Errorf("%w; want HOST/NAME[:TAG] in lower case, such as ghcr.io/org/repo/mutcone:main", err)
	}
	repo.Reference.Reference = repo.Reference.ReferenceOrDefault()
	host := (&url.URL{Host: repo.Reference.Registry}).Hostname()
	repo.PlainHTTP = plainHTTP || host == "localhost" || net.ParseIP(host).IsLoopback()
	logins, err := credentials.NewStoreFromDocker(credentials.StoreOptions{})
	if err != nil {
		return nil, fmt.Errorf("cannot read Docker's credentials: %w", err)
	}
	repo.Client = &auth.Client{Client: retry.DefaultClient, Cache: auth.NewCache(), Credential: credentials.Credential(logins)}
	return &Remote{repo}, nil
}

// Push uploads a baseline and returns its digest.
func (r *Remote) Push(ctx context.Context, b Baseline) (digest string, err error) {
	defer r.explain("push", &err)
	if err := r.repo.Reference.ValidateReferenceAsTag(); err != nil {
		return "", err
	}
	var layers []layer
	add := func(mediaType string, encode func(io.Writer) error) {
		var packed bytes.Buffer
		zip := gzip.NewWriter(&packed)
		err = errors.Join(err, encode(zip), zip.Close())
		layers = append(layers, layer{mediaType, packed.Bytes()})
	}
	if b.Report != nil {
		add(layerType, func(w io.Writer) error { return store.Encode(w, b.Report) })
	}
	if b.Recording != nil {
		add(recordingType, func(w io.Writer) error { _, err := w.Write(b.Recording); return err })
	}
	if err != nil {
		return "", err
	}
	return r.push(ctx, b.Report.GetCommit(), layers...)
}

func (r *Remote) push(ctx context.Context, commit string, layers ...layer) (string, error) {
	var pushed []oci.Descriptor
	for _, l := range layers {
		descriptor, err := oras.PushBytes(ctx, r.repo, l.mediaType, l.data)
		if err != nil {
			return "", err
		}
		pushed = append(pushed, descriptor)
	}
	manifest, err := oras.PackManifest(ctx, r.repo, oras.PackManifestVersion1_0, oci.MediaTypeImageConfig, oras.PackManifestOptions{
		Layers: pushed,
		// A fixed time gives equal reports equal digests.
		ManifestAnnotations: map[string]string{oci.AnnotationCreated: "1970-01-01T00:00:00Z", oci.AnnotationRevision: commit},
	})
	if err != nil {
		return "", err
	}
	return manifest.Digest.String(), r.repo.Tag(ctx, manifest, r.repo.Reference.Reference)
}

// Pull downloads a baseline and checks it.
func (r *Remote) Pull(ctx context.Context) (b Baseline, err error) {
	defer r.explain("pull", &err)
	_, data, err := oras.FetchBytes(ctx, r.repo, r.repo.Reference.Reference, oras.DefaultFetchBytesOptions)
	if err != nil {
		return Baseline{}, err
	}
	foreign := errors.New("it is not what 'mutcone report push' uploads")
	var manifest oci.Manifest
	if json.Unmarshal(data, &manifest) != nil || len(manifest.Layers) == 0 {
		return Baseline{}, foreign
	}
	for _, l := range manifest.Layers {
		switch {
		case l.MediaType == layerType && b.Report == nil:
			b.Report, err = fetch(ctx, r, l, store.Decode)
		case l.MediaType == recordingType && b.Recording == nil:
			b.Recording, err = fetch(ctx, r, l, func(in io.Reader) ([]byte, error) { return io.ReadAll(io.LimitReader(in, store.MaxSize+1)) })
		default:
			err = foreign
		}
		if err != nil {
			return Baseline{}, err
		}
	}
	return b, nil
}

func fetch[T any](ctx context.Context, r *Remote, l oci.Descriptor, decode func(io.Reader) (T, error)) (value T, err error) {
	if l.Size > store.MaxSize {
		return value, errors.New("it is larger than the limit of 1 GiB")
	}
	body, err := r.repo.Fetch(ctx, l)
	if err != nil {
		return value, err
	}
	defer body.Close()
	verified := content.NewVerifyReader(body, l)
	unzip, err := gzip.NewReader(verified)
	if err == nil {
		value, err = decode(unzip)
	}
	if err != nil {
		return value, fmt.Errorf("its content is refused: %w", err)
	}
	return value, verified.Verify()
}

func (r *Remote) explain(verb string, err *error) {
	if *err == nil {
		return
	}
	remedy := ""
	response, ok := errors.AsType[*errcode.ErrorResponse](*err)
	switch {
	case errors.Is(*err, auth.ErrBasicCredentialNotFound),
		ok && (response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden):
		remedy = fmt.Sprintf("; log in with 'docker login %s'", r.repo.Reference.Registry)
	case errors.Is(*err, errdef.ErrNotFound):
		remedy = "; 'mutcone report push' puts a report there"
	case errors.Is(*err, http.ErrSchemeMismatch):
		remedy = "; if you trust the network, pass --plain-http"
	}
	*err = fmt.Errorf("cannot %s %s: %w%s", verb, r.repo.Reference, *err, remedy)
}
