// Command kubecheck decodes manifests strictly into Kubernetes's own types, and holds their
// pods to its restricted security standard. It is a module apart, so that nodbot needs none of that.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	networking "k8s.io/api/networking/v1"
	disruption "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
)

func main() {
	log.SetFlags(0)
	scheme := runtime.NewScheme()
	standard, err := policy.NewEvaluator(policy.DefaultChecks())
	if err := errors.Join(err, apps.AddToScheme(scheme), core.AddToScheme(scheme), networking.AddToScheme(scheme), disruption.AddToScheme(scheme)); err != nil {
		log.Fatal(err)
	}
	decoder := serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer()
	for _, path := range os.Args[1:] {
		data, err := os.ReadFile(path)
		if err != nil {
			log.Fatal(err)
		}
		for document := range strings.SplitSeq(string(data), "\n---\n") {
			object, kind, err := decoder.Decode([]byte(document), nil, nil)
			if err == nil {
				err = checkPod(standard, object)
			}
			if err != nil {
				log.Fatalf("%s: %v", path, err)
			}
			fmt.Printf("%s: %s is valid\n", path, kind.Kind)
		}
	}
}

func checkPod(standard policy.Evaluator, object runtime.Object) error {
	var pod core.PodTemplateSpec
	switch object := object.(type) {
	case *apps.Deployment:
		pod = object.Spec.Template
	case *apps.StatefulSet:
		pod = object.Spec.Template
	default:
		return nil
	}
	restricted := api.LevelVersion{Level: api.LevelRestricted, Version: api.LatestVersion()}
	if result := policy.AggregateCheckResults(standard.EvaluatePod(restricted, &pod.ObjectMeta, &pod.Spec)); !result.Allowed {
		return errors.New(result.ForbiddenDetail())
	}
	return nil
}
