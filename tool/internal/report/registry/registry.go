// Package registry shares a report through an OCI registry, as an artifact whose one layer is the gzipped report.
// No archive is unpacked, so what is pulled can name no path and no link.
package registry

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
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

// layerType alone marks an artifact as ours. GitLab refuses a manifest whose artifact type or config type it does not know.
const layerType = "application/vnd.mutcone.report.protobuf+gzip"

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

// Push uploads a report and returns its digest.
func (r *Remote) Push(ctx context.Context, report *pb.Report) (digest string, err error) {
	defer r.explain("push", &err)
	if err := r.repo.Reference.ValidateReferenceAsTag(); err != nil {
		return "", err
	}
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	if err := errors.Join(store.Encode(zip, report), zip.Close()); err != nil {
		return "", err
	}
	return r.push(ctx, layerType, packed.Bytes(), report.Commit)
}

func (r *Remote) push(ctx context.Context, mediaType string, data []byte, commit string) (string, error) {
	layer, err := oras.PushBytes(ctx, r.repo, mediaType, data)
	if err != nil {
		return "", err
	}
	manifest, err := oras.PackManifest(ctx, r.repo, oras.PackManifestVersion1_0, oci.MediaTypeImageConfig, oras.PackManifestOptions{
		Layers: []oci.Descriptor{layer},
		// A fixed time gives equal reports equal digests.
		ManifestAnnotations: map[string]string{oci.AnnotationCreated: "1970-01-01T00:00:00Z", oci.AnnotationRevision: commit},
	})
	if err != nil {
		return "", err
	}
	return manifest.Digest.String(), r.repo.Tag(ctx, manifest, r.repo.Reference.Reference)
}

// Pull downloads a report and checks it.
func (r *Remote) Pull(ctx context.Context) (report *pb.Report, err error) {
	defer r.explain("pull", &err)
	_, data, err := oras.FetchBytes(ctx, r.repo, r.repo.Reference.Reference, oras.DefaultFetchBytesOptions)
	if err != nil {
		return nil, err
	}
	var manifest oci.Manifest
	if json.Unmarshal(data, &manifest) != nil || len(manifest.Layers) != 1 || manifest.Layers[0].MediaType != layerType {
		return nil, errors.New("it is not what 'mutcone report push' uploads")
	}
	layer := manifest.Layers[0]
	if layer.Size > store.MaxSize {
		return nil, errors.New("it is larger than the limit of 1 GiB")
	}
	body, err := r.repo.Fetch(ctx, layer)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	verified := content.NewVerifyReader(body, layer)
	unzip, err := gzip.NewReader(verified)
	if err == nil {
		report, err = store.Decode(unzip)
	}
	if err != nil {
		return nil, fmt.Errorf("its content is refused: %w", err)
	}
	return report, verified.Verify()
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
